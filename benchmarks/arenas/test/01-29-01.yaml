# Food in all four corners.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 3
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 2, y: 0, z: 2}
      - !Vector3 {x: 2, y: 0, z: 38}
      - !Vector3 {x: 38, y: 0, z: 2}
      - !Vector3 {x: 38, y: 0, z: 38}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
