# A row of bad goals in front of the food.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 3}
      rotations: [0]
    - !Item
      name: BadGoal
      positions:
      - !Vector3 {x: 8, y: 0, z: 20}
      - !Vector3 {x: 12, y: 0, z: 20}
      - !Vector3 {x: 16, y: 0, z: 20}
      - !Vector3 {x: 20, y: 0, z: 20}
      - !Vector3 {x: 24, y: 0, z: 20}
      - !Vector3 {x: 28, y: 0, z: 20}
      - !Vector3 {x: 32, y: 0, z: 20}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 33}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
