# A ring of yellow food around the green, which must come last.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 6
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 2}
      rotations: [0]
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 25, y: 0, z: 30.7}
      - !Vector3 {x: 30, y: 0, z: 22}
      - !Vector3 {x: 25, y: 0, z: 13.3}
      - !Vector3 {x: 15, y: 0, z: 13.3}
      - !Vector3 {x: 10, y: 0, z: 22}
      - !Vector3 {x: 15, y: 0, z: 30.7}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 22}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
