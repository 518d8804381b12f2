# A zigzag trail of tiny food.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 1000
    passMark: 2.5
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 2}
      rotations: [0]
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 16, y: 0, z: 8}
      - !Vector3 {x: 24, y: 0, z: 14}
      - !Vector3 {x: 16, y: 0, z: 20}
      - !Vector3 {x: 24, y: 0, z: 26}
      - !Vector3 {x: 16, y: 0, z: 32}
      - !Vector3 {x: 24, y: 0, z: 38}
      sizes:
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
